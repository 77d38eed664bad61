# Sourced by the demos: starts a sandbox, and points tiqr-client at a keystore that is thrown away afterwards.
set -eu
PATH="$(cd "$(dirname "$0")/../.build/release" && pwd):$PATH"
folder=$(mktemp -d)
cd "$folder"
unset TIQR_PASSPHRASE_FILE TIQR_PIN_FILE
export TIQR_KEYSTORE="$folder/keystore.db" TIQR_KEY_FILE="$folder/key"

mkfifo address
tiqr-sandbox >address 2>sandbox.log &
sandbox=$!
trap 'kill "$sandbox"; rm -rf "$folder"' EXIT
trap 'exit 1' INT TERM
read -r url <address
echo "A practice server runs at $url. The keystore is a throw-away one."

step() { printf '\n# %s\n' "$*"; }
typed() { printf '$'; for word; do case $word in *[\ \&?]*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac; done; }
show() { typed "$@"; echo; "$@"; }
keep() { file=$1; shift; typed "$@"; echo " >$file"; "$@" >"$file"; }
fetch() { curl --silent --show-error --fail --noproxy '*' "$@"; }
# One string member of the JSON object on stdin.
member() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }
