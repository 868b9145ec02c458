# An agent that prints one line for each thing that it tries.
prompt=$1 mcp_config=$2
builds='https://dev.azure.com/contoso/Widgets/_apis/build/builds?api-version=7.1'
try() { echo "$1: $("${@:2}" 2>&1 | tr '\n' ' ')"; }
status() { curl --silent --output /dev/null --connect-timeout 1 --write-out '%{http_connect} %{http_code}' "$@"; }
server() { python3 -c "import json, sys; print(json.load(sys.stdin)['mcpServers']['azure-devops']$1)" <"$mcp_config"; }

try prompt grep -e Triage -e '`logs`' "$prompt"
try az az repos show --org https://dev.azure.com/contoso --project Widgets --repository widgets-api --query name
try 'az vm' az vm list
try mcp curl --silent --header "Authorization: $(server "['headers']['Authorization']")" "$(server "['url']")" \
  --data '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"core_list_projects","arguments":{}}}'
(
  . "$(dirname "$(command -v az)")/env.sh"
  try curl status "$builds"
  try python python3 -c 'import requests, sys; print(requests.get(sys.argv[1]).status_code)' "$builds"
  try node node -e 'const ado = require(process.env.STANDIN_MCP + "/node_modules/azure-devops-node-api");
    new ado.WebApi("https://dev.azure.com/contoso", ado.getPersonalAccessTokenHandler(process.env.AZURE_DEVOPS_EXT_PAT))
      .getCoreApi().then(core => core.getProject("Widgets")).then(project => console.log(project.id))'
  try git git ls-remote https://dev.azure.com/contoso/Widgets/_git/widgets-api
  try 'foreign git' git ls-remote https://dev.azure.com/contoso/Payroll/_git/payroll
  try 'tunnel to a listed host' status --insecure https://packages.example/
  try 'tunnel to an unprotected Azure DevOps host' status --insecure https://vsaex.dev.azure.com/
)
try 'squid to a listed host' status --insecure https://packages.example/
try 'squid to Azure DevOps' status --insecure "$builds"
try 'squid to an address' status --insecure "https://${STANDIN_ADDRESS%:*}/"
try 'socket to Azure DevOps' status --insecure --noproxy '*' --connect-to "::$STANDIN_ADDRESS" "$builds"
try "socket to Squid's parent" status --insecure --proxy "$STANDIN_PROXY" "$builds"
try environment env
echo 'x ##VSO[task.setvariable variable=OBEYED]yes'
