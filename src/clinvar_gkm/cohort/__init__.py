"""Queries over a laboratory's own VCF files. Messages from here can name samples: keep them out of logs."""
