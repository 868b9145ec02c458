# Runs an agent under AWF with read access to Azure DevOps and no credential.
#
# It holds steps only and publishes nothing, so it serves standalone, 1ES, job
# and stage pipelines alike. Publish $(Agent.TempDirectory)/staging afterwards.
# Scripts take their values through env:, so no value is ever read as code.

parameters:
  # The folder that holds ado-proxy's release archives and checksums.txt.
  - {name: downloadUrl, type: string}
  - {name: version, type: string}
  - {name: serviceConnection, type: string}
  # renew needs a federated connection. bearer suits any, but ends with its token.
  - {name: credential, type: string, default: renew, values: [renew, bearer]}

  # Beyond the job's own project and repository; each is a list with commas.
  - {name: capabilities, type: string, default: ''}
  - {name: projects, type: string, default: ''}
  - {name: repositories, type: string, default: ''}

  # A shell command, run in the sandbox, and what it needs.
  - {name: agentCommand, type: string}
  - {name: agentEnv, type: object, default: {}}
  - {name: allowDomains, type: string, default: ''}
  - {name: promptFile, type: string, default: ''}

  # The azure-devops server is added unless mcpVersion is empty, and safeoutputs
  # if the path of an ado-aw binary is given. gatewayConfig lists any others.
  - {name: mcpVersion, type: string, default: 2.8.1}
  - {name: mcpImage, type: string, default: 'node:20-slim'}
  - {name: safeOutputsBinary, type: string, default: ''}
  - {name: gatewayConfig, type: string, default: ''}
  - {name: gatewayEnv, type: object, default: {}}
  - {name: gatewayImage, type: string, default: 'ghcr.io/github/gh-aw-mcpg:v0.4.1'}

  - {name: awfVersion, type: string, default: 0.27.32}
  - {name: awfUrl, type: string, default: 'https://github.com/github/gh-aw-firewall/releases/download'}
  - {name: awfRegistry, type: string, default: ghcr.io/github/gh-aw-firewall}

steps:
  # The agent cannot see Agent.TempDirectory, so it cannot replace what runs after it.
  - bash: |
      set -euo pipefail
      mkdir -p "$AGENT_TEMPDIRECTORY/tools"
      cd "$AGENT_TEMPDIRECTORY/tools"
      fetch() {
        curl --fail --silent --show-error --location --retry 3 --remote-name-all "$1/$2" "$1/checksums.txt"
        awk -v name="$2" '$2 == name' checksums.txt | sha256sum --check --strict
      }
      if [[ $HOSTTYPE == aarch64 ]]; then ours=arm64 theirs=arm64; else ours=amd64 theirs=x64; fi
      archive=ado-proxy_${PROXY_VERSION#v}_linux_$ours.tar.gz
      fetch "${PROXY_URL%/}" "$archive"
      tar --extract --file "$archive" ado-proxy
      fetch "$AWF_URL/v$AWF_VERSION" "awf-linux-$theirs"
      install "awf-linux-$theirs" awf
    displayName: Install ado-proxy and AWF
    env:
      PROXY_URL: ${{ parameters.downloadUrl }}
      PROXY_VERSION: ${{ parameters.version }}
      AWF_URL: ${{ parameters.awfUrl }}
      AWF_VERSION: ${{ parameters.awfVersion }}

  - bash: |
      set -euo pipefail
      for image in "$AWF_REGISTRY"/{squid,agent,api-proxy}:"$AWF_VERSION" "$GATEWAY_IMAGE" ${MCP_VERSION:+"$MCP_IMAGE"}; do
        docker image inspect "$image" >/dev/null 2>&1 || docker pull "$image"
      done
    displayName: Pull the images
    env:
      AWF_REGISTRY: ${{ parameters.awfRegistry }}
      AWF_VERSION: ${{ parameters.awfVersion }}
      GATEWAY_IMAGE: ${{ parameters.gatewayImage }}
      MCP_IMAGE: ${{ parameters.mcpImage }}
      MCP_VERSION: ${{ parameters.mcpVersion }}

  # Its container reaches only the engine, so it could not fetch itself.
  - ${{ if ne(parameters.mcpVersion, '') }}:
      - bash: exec npm install --prefix "$AGENT_TEMPDIRECTORY/tools/mcp" --no-audit --no-fund "@azure-devops/mcp@$MCP_VERSION"
        displayName: Stage the Azure DevOps MCP
        env:
          MCP_VERSION: ${{ parameters.mcpVersion }}

  # Naming the connection in a task is also what lets this job ask for its assertions.
  - task: AzureCLI@2
    displayName: Open the service connection
    inputs:
      azureSubscription: ${{ parameters.serviceConnection }}
      scriptType: bash
      scriptLocation: inlineScript
      inlineScript: |
        set -euo pipefail
        if [[ $CREDENTIAL == renew ]]; then
          : "${AZURESUBSCRIPTION_SERVICE_CONNECTION_ID:?the connection is not federated; pass credential: bearer}"
          echo "##vso[task.setvariable variable=SC_READ_ID]$AZURESUBSCRIPTION_SERVICE_CONNECTION_ID"
          echo "##vso[task.setvariable variable=SC_READ_CLIENT_ID]$AZURESUBSCRIPTION_CLIENT_ID"
          echo "##vso[task.setvariable variable=SC_READ_TENANT_ID]$AZURESUBSCRIPTION_TENANT_ID"
        else
          token=$(az account get-access-token --resource 499b84ac-1321-427f-aa17-267ca6975798 --query accessToken --output tsv)
          echo "##vso[task.setvariable variable=SC_READ_TOKEN;issecret=true]$token"
        fi
    env:
      CREDENTIAL: ${{ parameters.credential }}

  # With exec, a cancelled job's signal reaches ado-proxy, which cleans up.
  - bash: exec "$AGENT_TEMPDIRECTORY/tools/ado-proxy" provision
    displayName: Settle the read policy
    env:
      ADO_PROXY_CAPABILITIES: ${{ parameters.capabilities }}
      ADO_PROXY_ALLOW_PROJECTS: ${{ parameters.projects }}
      ADO_PROXY_ALLOW_REPOSITORIES: ${{ parameters.repositories }}
      ADO_PROXY_PROMPT_FILE: ${{ parameters.promptFile }}

  - bash: exec "$AGENT_TEMPDIRECTORY/tools/ado-proxy" start
    displayName: Start ado-proxy
    env:
      ${{ if eq(parameters.credential, 'renew') }}:
        ADO_PROXY_SERVICE_CONNECTION_ID: $(SC_READ_ID)
        ADO_PROXY_CLIENT_ID: $(SC_READ_CLIENT_ID)
        ADO_PROXY_TENANT_ID: $(SC_READ_TENANT_ID)
        SYSTEM_ACCESSTOKEN: $(System.AccessToken)
      ${{ if eq(parameters.credential, 'bearer') }}:
        ADO_PROXY_BEARER: $(SC_READ_TOKEN)

  - bash: exec "$AGENT_TEMPDIRECTORY/tools/ado-proxy" gateway
    displayName: Start the MCP Gateway
    env:
      ADO_PROXY_GATEWAY_IMAGE: ${{ parameters.gatewayImage }}
      ADO_PROXY_GATEWAY_CONFIG: ${{ parameters.gatewayConfig }}
      ADO_PROXY_SAFEOUTPUTS: ${{ parameters.safeOutputsBinary }}
      ADO_PROXY_SAFEOUTPUTS_IMAGE: ${{ parameters.awfRegistry }}/agent:${{ parameters.awfVersion }}
      ADO_PROXY_MCP_IMAGE: ${{ parameters.mcpImage }}
      ${{ if ne(parameters.mcpVersion, '') }}:
        ADO_PROXY_MCP_MODULES: $(Agent.TempDirectory)/tools/mcp/node_modules
      ${{ insert }}: ${{ parameters.gatewayEnv }}

  - bash: exec "$AGENT_TEMPDIRECTORY/tools/ado-proxy" preflight
    displayName: Check the boundary

  - bash: |
      # An older organization's own host, ORG.visualstudio.com, is in its address.
      IFS=/ read -r _ _ host _ <<<"$SYSTEM_COLLECTIONURI"
      setup='export NO_PROXY="${NO_PROXY:+$NO_PROXY,}awmg-mcpg" no_proxy="${no_proxy:+$no_proxy,}awmg-mcpg" PATH="/tmp/ado-aw-lib:$PATH"'
      # sed keeps the agent's output from being obeyed as logging commands.
      exec "$AGENT_TEMPDIRECTORY/tools/awf" \
        --network-isolation --topology-attach awmg-mcpg --topology-attach awmg-ado-proxy \
        --allow-domains "dev.azure.com,app.vssps.visualstudio.com,$host${ALLOW_DOMAINS:+,$ALLOW_DOMAINS}" \
        --image-registry "$AWF_REGISTRY" --image-tag "$AWF_VERSION" --skip-pull \
        --env-all --exclude-env SYSTEM_ACCESSTOKEN --exclude-env SC_READ_TOKEN --exclude-env SC_WRITE_TOKEN \
        --exclude-env ADO_PROXY_BEARER --exclude-env AZURE_DEVOPS_EXT_PAT --exclude-env SANDBOX_COMMAND \
        --container-workdir "$BUILD_SOURCESDIRECTORY" --proxy-logs-dir "$AGENT_TEMPDIRECTORY/staging/logs/firewall" \
        -- "$setup; $SANDBOX_COMMAND" \
        > >(sed --unbuffered 's/##\(v\|\[\)/## \1/gI') 2>&1
    displayName: Run the agent
    target:
      commands: restricted
      settableVariables: none
    env:
      SANDBOX_COMMAND: ${{ parameters.agentCommand }}
      ALLOW_DOMAINS: ${{ parameters.allowDomains }}
      AWF_REGISTRY: ${{ parameters.awfRegistry }}
      AWF_VERSION: ${{ parameters.awfVersion }}
      ${{ insert }}: ${{ parameters.agentEnv }}

  - bash: |
      # With no binary, nothing was started.
      [[ -x $AGENT_TEMPDIRECTORY/tools/ado-proxy ]] || exit 0
      exec "$AGENT_TEMPDIRECTORY/tools/ado-proxy" teardown
    displayName: Collect the logs and clean up
    condition: always()

  # The agent can write that folder, so only plain files are taken, and none replaces ours.
  - ${{ if ne(parameters.safeOutputsBinary, '') }}:
      - bash: |
          from=/tmp/awf-tools/staging
          [[ -d $from && $(realpath "$from") == "$from" ]] || exit 0
          mkdir -p "$AGENT_TEMPDIRECTORY/staging"
          find "$from" -maxdepth 1 -type f -exec cp --no-clobber --no-dereference --target-directory "$AGENT_TEMPDIRECTORY/staging" {} +
        displayName: Collect the safe outputs
        condition: always()
