add_subdirectory(Grammar)
add_subdirectory(IR)
add_subdirectory(Report)
add_subdirectory(Pipeline)
