"""Independence tests on set-valued records: contingency tables, p-values and recoding."""
