from clinsynth_web.cli import main

main()
