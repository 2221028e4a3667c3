"""Parse a release with clinvar-proto. Runs in that package's own environment."""

import gzip
import sys

from clinvar_proto import xml_converter
from lxml import etree

with gzip.open(sys.argv[1]) as release:
    for _, element in etree.iterparse(release, tag="VariationArchive"):
        xml_converter.VariationArchiveType(element).SerializeToString()
        element.clear()
        while element.getprevious() is not None:
            del element.getparent()[0]
