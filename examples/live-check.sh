#!/usr/bin/env bash
# The agent of live-check.yml. Exits 0 only if every outcome is right.
set -uo pipefail
. /tmp/ado-aw-lib/env.sh

readonly organization=${SYSTEM_COLLECTIONURI%/}
readonly project=$organization/$SYSTEM_TEAMPROJECTID
status=0

check() {
  local output
  if output=$("${@:2}" 2>&1); then
    echo "ok    $1"
  else
    echo "FAIL  $1: ${output:0:500}"
    status=1
  fi
}

# refused REASON CURL_ARGUMENTS: the service's own 403 would not have our reason.
refused() {
  local answer
  answer=$(curl --silent --show-error --write-out ' %{http_code}' --header 'Accept: application/json;api-version=7.1' "${@:2}")
  echo "$answer"
  [[ $answer == *"\"typeKey\":\"$1\""*' 403' ]]
}

escape() {
  local LC_ALL=C i
  for ((i = 0; i < ${#1}; i++)); do printf '%%%02X' "'${1:i:1}"; done
}

check 'az lists projects' az devops project list --org "$organization"
check 'az shows the repository' az repos show --org "$organization" --project "$SYSTEM_TEAMPROJECT" --repository "$BUILD_REPOSITORY_NAME"
check 'curl reads our work item' curl --fail --silent --show-error "$project/_apis/wit/workitems/$OWN_WORK_ITEM?api-version=7.1"

# With validateOnly, nothing would change even if this got through.
check 'a write is refused' refused method-not-read --request PATCH --header 'Content-Type: application/json-patch+json' \
  --data '[{"op":"add","path":"/fields/System.History","value":"live check"}]' "$project/_apis/wit/workitems/$OWN_WORK_ITEM?validateOnly=true"
check 'a secret is refused' refused denied-route-family "$project/_apis/distributedtask/variablegroups"
check 'another project is refused' refused out-of-scope "$organization/$(escape "$FOREIGN_PROJECT")/_apis/build/builds"
check 'an unknown route is refused' refused unknown-route "$project/_apis/dashboard/dashboards"
check "another project's work item is refused under our path" refused out-of-scope-response "$project/_apis/wit/workitems/$FOREIGN_WORK_ITEM"

exit "$status"
