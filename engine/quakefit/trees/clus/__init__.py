"""Running Clus's settings and ARFF files, and answering in its layouts."""
