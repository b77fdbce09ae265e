set(libraries oplens_cli)
set(programs oplens oplensd)
