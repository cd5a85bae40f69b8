collect_ignore_glob = ["*.claim"]  # inputs of the tests, many of them false or faulty
