from denyline.cli import main

main()
