#include "Listing.h"

#include "SiteText.h"

#include <algorithm>
#include <unordered_map>

namespace shaderdialect::report {

constexpr size_t kLetters = 26;

/// Keeps empty parts, so that joining them gives `text` again.
static std::vector<std::string_view> split(std::string_view text,
                                           char separator) {
  std::vector<std::string_view> parts(
      1 + std::count(text.begin(), text.end(), separator));
  for (std::string_view &part : parts)
    part = takeUntil(text, separator);
  return parts;
}

static bool isDigits(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("0123456789") == std::string_view::npos;
}

static std::string getName(size_t number) {
  return (number < kLetters ? "" : getName(number / kLetters)) +
         static_cast<char>('a' + number % kLetters);
}

std::vector<std::string> writeListing(const Listing &listing) {
  if (listing.empty())
    return {};
  std::vector<std::string> notes{"words"};
  std::unordered_map<std::string_view, size_t> numbers;
  for (const auto &[number, instruction] : listing) {
    if (number == 0 || listing.count(number - 1) == 0)
      notes.push_back("listing " + std::to_string(number) + ' ');
    else
      notes.back() += ';';
    for (std::string_view word : split(instruction, ' ')) {
      if (word.substr(0, 1) == "%" && isDigits(word.substr(1))) {
        notes.back() += word.substr(1);
      } else {
        auto [entry, isNew] = numbers.try_emplace(word, numbers.size());
        if (isNew)
          (notes.front() += ' ') += word;
        notes.back() += getName(entry->second);
      }
      notes.back() += ' ';
    }
    notes.back().pop_back();
  }
  return notes;
}

void ListingReader::readWords(std::string_view text) {
  for (std::string_view word : split(text, ' '))
    words.emplace_back(word);
}

bool ListingReader::appendItem(std::string_view item, std::string &instruction,
                               uint64_t &budget) const {
  if (isDigits(item)) {
    (instruction += '%') += item;
    return true;
  }
  size_t number = 0;
  for (char letter : item) {
    number = number * kLetters + (letter - 'a');
    if (letter < 'a' || letter > 'z' || number >= words.size())
      return false;
  }
  if (item.empty() || words[number].size() > budget)
    return false;
  budget -= words[number].size();
  instruction += words[number];
  return true;
}

bool ListingReader::readRun(std::string_view text, Listing &listing,
                            uint64_t &budget) const {
  uint32_t number = 0;
  if (!parseNumber(takeUntil(text, ' '), number))
    return false;
  for (std::string_view items : split(text, ';')) {
    std::string instruction;
    for (std::string_view item : split(items, ' ')) {
      if (!appendItem(item, instruction, budget))
        return false;
      instruction += ' ';
    }
    instruction.pop_back();
    if (!listing.emplace(number++, std::move(instruction)).second)
      return false;
  }
  return true;
}

} // namespace shaderdialect::report
