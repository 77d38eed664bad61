# Made from the command table by: tiqr-client completions bash
_tiqr_client() {
    local current=${COMP_WORDS[COMP_CWORD]} command= options= words= index
    for ((index = 1; index < COMP_CWORD; index++)); do
        case ${COMP_WORDS[index]} in
            --keystore|--passphrase-file|--key-file|--passphrase-command|--slot-pin-file|--pin-file|--timeout|--ca-file|--language|--notification-type|--notification-address|--user-agent|--omit-field|--set-field|--header|--header-file|--lock-after|--name|--delay|--camera-device|--pick|--secret-file|--expect|--jobs|--identity|--new-pin-file|--expire-after|--limit|--for|--new-passphrase-file|--backup-passphrase-file|--enroll-url|--login-url|--enroll-command|--login-command|--session-url|--session-text|--session-command|--browser-header|--finish-command|--reset-command|--user|--only|--skip|--known|--rounds|--wait|--junit|--suite|--question|--session|--counter|--pin-hash|--timestep|--qn|--explain|--png|--aaid|--origin|--channel-bindings|--status|--server|--request-path|--response-path|--transaction|--attestation|--application-id|--token-file|--api-key-file|--trace-id|--private-key-file|--public-key|--client-secret-file|--scope|--state|--request-id|--title|--image|--authorize-url|--token-url|--client-id|--user-handle|--redirect-uri)
                [[ ${COMP_WORDS[++index]} == = ]] && ((index++))
                ((index >= COMP_CWORD)) && return ;;
            -*) ;;
            *) command+="${COMP_WORDS[index]} " ;;
        esac
    done
    case $command in
        'setup '*) options='--undo' ;;
        'app '*) options='--lock-after --watch' ;;
        'enroll '*) options='--name --pin --no-pin --replace --clipboard --screen --tmux --camera --delay --camera-device --pick --secret-file --expect --batch --jobs' ;;
        'auth '*) options='--identity --offline --any-page --change-pin --new-pin-file --clipboard --screen --tmux --camera --delay --camera-device --pick --wrong-response --expect --batch --jobs' ;;
        'open '*) options='--notify --expire-after --name --pin --no-pin --replace --identity --any-page --pause --delete-source --from-browser --clipboard --screen --tmux --camera --delay --camera-device --pick' ;;
        'watch '*) options='--clipboard --notify --expire-after' ;;
        'scan '*) options='--clipboard --screen --tmux --camera --delay --camera-device --pick' ;;
        'list '*) options='--removed' ;;
        'remove '*) options='--forever' ;;
        'history '*) options='--limit' ;;
        'desktop install '*) options='--autostart' ;;
        'unlock '*) options='--for' ;;
        'passwd '*) options='--new-passphrase-file' ;;
        'slot add '*) options='--no-pin' ;;
        'backup '*) options='--backup-passphrase-file' ;;
        'restore '*) options='--backup-passphrase-file --replace --newer --no-pin --start-over' ;;
        'sync '*) options='--backup-passphrase-file --off' ;;
        'check '*) options='--enroll-url --login-url --enroll-command --login-command --session-url --session-text --session-command --browser-header --finish-command --reset-command --user --only --skip --known --strict --rounds --wait --junit' ;;
        'import '*) options='--replace --no-pin' ;;
        'ocra '*) options='--suite --secret-file --question --session --counter --pin-hash --timestep --qn --explain' ;;
        'qr '*) options='--png' ;;
        'uaf discover '*) options='--aaid --assume-verified' ;;
        'uaf check '*) options='--origin --aaid --assume-verified' ;;
        'uaf process '*) options='--origin --identity --user --channel-bindings --aaid --assume-verified' ;;
        'uaf notify '*) options='--status' ;;
        'uaf register '*) options='--server --user --request-path --response-path --bare --aaid --assume-verified' ;;
        'uaf auth '*) options='--server --user --request-path --response-path --bare --transaction --identity --aaid --assume-verified' ;;
        'uaf deregister '*) options='--server --user --request-path --response-path --bare --aaid --assume-verified' ;;
        'uaf callback '*) options='--identity --aaid --assume-verified' ;;
        'webauthn create '*) options='--origin --attestation --challenge-as-text --assume-verified' ;;
        'webauthn get '*) options='--origin --identity --user --challenge-as-text --assume-verified' ;;
        'umfa enroll '*) options='--server --assume-verified' ;;
        'umfa auth '*) options='--server --assume-verified --identity' ;;
        'umfa status '*) options='--server --assume-verified' ;;
        'umfa unenroll '*) options='--server --assume-verified' ;;
        'umfa validate-token '*) options='--server --application-id --user --token-file --api-key-file --trace-id' ;;
        'sealed keygen '*) options='--private-key-file' ;;
        'sealed seal '*) options='--public-key' ;;
        'sealed open '*) options='--private-key-file' ;;
        'sealed request '*) options='--public-key --client-secret-file --scope --state --request-id --title --image' ;;
        'sealed respond '*) options='--authorize-url --token-url --client-id --user-handle --redirect-uri --query-exchange' ;;
    esac
    case $command in
        '') words='setup app enroll auth open watch scan list show rename remove history desktop browser init status doctor unlock lock passwd slot key-file rekey backup restore recover sync config check import ocra qr completions help uaf webauthn umfa sealed' ;;
        'help ') words='setup app enroll auth open watch scan list show rename remove history desktop browser init status doctor unlock lock passwd slot key-file rekey backup restore recover sync config check import ocra qr completions help uaf webauthn umfa sealed all options' ;;
        'completions ') words='bash zsh fish' ;;
        'desktop ') words='install remove' ;;
        'browser ') words='install remove trust distrust only host' ;;
        'slot ') words='list add remove' ;;
        'key-file ') words='add list remove' ;;
        'config ') words='list set unset' ;;
        'uaf ') words='discover check process notify register auth deregister callback' ;;
        'webauthn ') words='create get' ;;
        'umfa ') words='enroll auth status unenroll validate-token' ;;
        'sealed ') words='keygen seal open request respond' ;;
    esac
    [[ $current == -* ]] && words="$options --keystore --passphrase-file --key-file --passphrase-command --slot-pin-file --pin-file --yes --ask --no-input --json --quiet --timeout --ca-file --allow-http --language --notification-type --notification-address --user-agent --omit-field --set-field --header --header-file --trace --trace-secrets --help --version"
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _tiqr_client tiqr-client
