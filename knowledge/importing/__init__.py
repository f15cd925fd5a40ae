"""Files into documents: read each format into blocks, split those into pieces, store them."""
