# Bioconductor's impute.knn with its defaults. Prints the seconds.
# Usage: Rscript impute_knn.R GAPPY FILLED SAMPLES    Both files hold doubles, one sample after another.
arguments <- commandArgs(TRUE)
gappy <- matrix(readBin(arguments[1], "double", file.size(arguments[1]) / 8), ncol = as.integer(arguments[3]))
gappy[is.nan(gappy)] <- NA
log <- capture.output(seconds <- system.time(filled <- impute::impute.knn(gappy)$data)[["elapsed"]])
writeBin(as.vector(filled), arguments[2])
cat(seconds)
