"""One module a format, each with `read(data: bytes) -> Content`, imported when first needed."""
