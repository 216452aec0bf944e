from edgesport.cli import main

main()
