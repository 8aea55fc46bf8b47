"""Random programs that chase device addresses and index arrays of descriptors."""
