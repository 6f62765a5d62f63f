from mcmcpdf.cli import main

main()
