"""Tables of masses and of set-valued records, from delimited text or from a workbook."""
