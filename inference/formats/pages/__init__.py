"""PDFs and pictures, whose text is translated where it stands."""
