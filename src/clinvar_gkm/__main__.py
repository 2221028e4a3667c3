from clinvar_gkm.cli import main

main()
