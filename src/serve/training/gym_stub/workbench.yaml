workbench:
  resources_servers:
    workbench:
      entrypoint: app.py
      domain: agent
      host: 127.0.0.1
workbench_simple_agent:
  responses_api_agents:
    simple_agent:
      entrypoint: app.py
      max_steps: MAX_TURNS
      resources_server:
        type: resources_servers
        name: workbench
      model_server:
        type: responses_api_models
        name: policy_model
workbench_environment_server:
  environment_servers:
    legacy_agent:
      entrypoint: app.py
      agent_server:
        type: responses_api_agents
        name: workbench_simple_agent
