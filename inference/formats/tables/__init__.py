"""Files of rows and cells: csv, tsv, xlsx and ods."""
