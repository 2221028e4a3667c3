# The inputs of a release. docs/inputs.md describes every field.
format_version: 1

# Override one with --set NAME=VALUE, or with CLINVAR_GKM_VAR__NAME in the environment.
variables:
  ncbi: https://ftp.ncbi.nlm.nih.gov
  eutils: https://eutils.ncbi.nlm.nih.gov/entrez/eutils
  hgnc: https://storage.googleapis.com/public-download-files/hgnc
  obo: https://purl.obolibrary.org/obo
  # Under pub/clinvar/xml. Not confirmed against NCBI's site.
  rcv_folder: RCV_release
  # The date in a VCV file's name. Empty means the newest.
  release: ""
  # Variation IDs for the efetch step.
  ids:

steps:
  vcv:
    description: ClinVar's weekly variation XML
    role: vcv
    source:
      type: newest
      folder: ${ncbi}/pub/clinvar/xml/weekly_release/
      # Dated names only: the 00-latest link can move during a download.
      pattern: ClinVarVCVRelease_(?P<date>\d{4}-\d{4})\.xml\.gz
      near: ${release}
      md5_suffix: .md5
      advice: >-
        NCBI empties this folder when a month ends. Wait for the next weekly release, or take the
        monthly one: --with vcv-monthly --with rcv-monthly

  rcv:
    description: The same week's RCV XML, which says which RCV each submission belongs to
    role: rcv
    source:
      type: newest
      folder: ${ncbi}/pub/clinvar/xml/${rcv_folder}/weekly_release/
      pattern: ClinVarRCVRelease_(?P<date>\d{4}-\d{4})\.xml\.gz
      near: ${vcv.date}
      within_days: 2
      md5_suffix: .md5
      advice: NCBI may still be uploading it. Try again later.

  genes:
    description: Entrez Gene's current human genes
    role: genes
    source:
      type: file
      location: ${ncbi}/gene/DATA/GENE_INFO/Mammalia/Homo_sapiens.gene_info.gz
    # NCBI's tables use no quoting, so a quote mark in one is text.
    convert: {type: table, columns: [tax_id, GeneID, Symbol], quotes: false}

  gene-history:
    description: Entrez Gene's discontinued human genes
    role: gene_history
    optional: true
    source:
      type: file
      location: ${ncbi}/gene/DATA/gene_history.gz
    convert: {type: table, columns: [tax_id, Discontinued_GeneID], quotes: false, where: {tax_id: "9606"}}

  hgnc:
    description: HGNC's genes, in place of Entrez Gene's
    role: genes
    optional: true
    source:
      type: file
      location: ${hgnc}/json/json/hgnc_complete_set.json
    convert: {type: json, records: response.docs}

  reference:
    description: The GRCh38 sequence, for variations that have no SPDI
    role: reference
    optional: true
    source:
      type: file
      location: ${ncbi}/genomes/all/GCF/000/001/405/GCF_000001405.40_GRCh38.p14/GCF_000001405.40_GRCh38.p14_genomic.fna.gz

  hpo:
    description: The Human Phenotype Ontology, for findings on obsolete codes
    role: hpo
    optional: true
    source:
      type: file
      location: ${obo}/hp.owl
    convert: {type: owl}

  mondo:
    description: The Mondo Disease Ontology, for findings on obsolete codes
    role: mondo
    optional: true
    source:
      type: file
      location: ${obo}/mondo.owl
    convert: {type: owl}

  vcv-monthly:
    description: ClinVar's monthly variation XML, in place of the weekly
    role: vcv
    optional: true
    source:
      type: newest
      folder: ${ncbi}/pub/clinvar/xml/
      pattern: ClinVarVCVRelease_(?P<date>\d{4}-\d{2})\.xml\.gz
      near: ${release}
      md5_suffix: .md5

  rcv-monthly:
    description: The same month's RCV XML
    role: rcv
    optional: true
    source:
      type: newest
      folder: ${ncbi}/pub/clinvar/xml/${rcv_folder}/
      pattern: ClinVarRCVRelease_(?P<date>\d{4}-\d{2})\.xml\.gz
      near: ${vcv-monthly.date}
      md5_suffix: .md5

  efetch:
    description: The current records of some Variation IDs, in place of a whole release
    role: vcv
    optional: true
    source:
      type: efetch
      url: ${eutils}/efetch.fcgi
      ids: ${ids}
