from procuregraph_cli.main import main

main(prog_name="procuregraph")
