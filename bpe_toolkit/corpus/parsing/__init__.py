"""Records of each format as blocks of documents."""
