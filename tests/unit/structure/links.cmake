set(libraries oplens_service oplens_client)
