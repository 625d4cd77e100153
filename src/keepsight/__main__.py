from keepsight.cli.app import run

run()
