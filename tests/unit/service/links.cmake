set(libraries oplens_client oplens_service oplens_health_proto)
set(programs oplens oplensd)
