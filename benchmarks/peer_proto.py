"""Parse a release with clinvar-proto. Runs in that package's own environment.

Given a number too, it parses that many more variations for each line of input, and prints their CPU time.
"""

import gzip
import sys
import time
from itertools import chain, islice, repeat

from clinvar_proto import xml_converter
from lxml import etree


def parsed(path):
    with gzip.open(path) as release:
        for _, element in etree.iterparse(release, tag="VariationArchive"):
            yield xml_converter.VariationArchiveType(element).SerializeToString()
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]


def drain(variations):
    for _ in variations:
        pass


if len(sys.argv) == 2:
    drain(parsed(sys.argv[1]))
else:
    endless = chain.from_iterable(map(parsed, repeat(sys.argv[1])))
    for _ in sys.stdin:
        started = time.process_time()
        drain(islice(endless, int(sys.argv[2])))
        print(time.process_time() - started, flush=True)
