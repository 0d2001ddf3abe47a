from prodsys.cli.main import run

run()
