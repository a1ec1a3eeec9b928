from skillgen.cli import main

main()
