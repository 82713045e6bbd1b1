from uth_cli.main import main

main()
