# Completion of ccs for fish. In ~/.config/fish/config.fish: ccs completions fish | source
function __ccs_complete
    set -l line (commandline --current-process --cut-at-cursor | string collect)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l answer (command ccs completions fish --line="$line" 2>/dev/null)
    switch "$answer[1]"
        case words
            set --erase answer[1]
            string join -- \n $answer
        case files
            # For a command that it does not know, fish completes file names.
            complete --do-complete "__ccs_no_such_command $token"
        case directories
            complete --do-complete "__ccs_no_such_command $token" | string match -- '*/'
    end
end

complete --command ccs --erase
complete --command ccs --no-files --arguments '(__ccs_complete)'
