from eigenflow.cli import main

main()
