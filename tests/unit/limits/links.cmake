set(libraries oplens_client oplens_service)
set(programs oplens oplensd)
