kind: Library
description: >-
  Command lines. A user's word reaches the program as it would with no shell in between: the kubelet expands $(NAME)
  in it, and nothing else does.
public: [commandLine, isPython, scriptIndex, programWords, inShell, kubeletExpands, shellScript, withFlags]

let:
  # One word of a script, with the quotes and substitutions in it.
  scriptWord: >-
    (?:\$\([^)]*\)|[^\s|&;'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+
  commentLine: '(?m:^[ \t]*#[^\n]*)'
  pythonCall: 'python[0-9.]*(?:[ \t]+${scriptWord})+'

defs:
  commandLine(container): ${container.?command.orValue([]) + container.?args.orValue([])}
  isPython(word): ${word.matches('(^|/)python[0-9.]*$')}

  # Where the script stands in a command line such as sh -c SCRIPT or bash -l -c SCRIPT, as an optional.
  scriptIndex(words):
    $let:
      flag: ${words.map(word, word.matches('^-[a-z]*c[a-z]*$')).indexOf(true)}
    $if: ${flag > 0 && flag + 1 < words.size() && words[0].matches('(^|/)(a|ba|da|z)?sh$')}
    $then: ${flag + 1}

  # The words that a container's program gets. Those of a script are only as exact as finding a flag needs.
  programWords(container):
    $let:
      words: ${commandLine(container)}
    $if: ${scriptIndex(words).hasValue()}
    $then: ${regex.replace(words.join(' '), commentLine, '').findAll(r'''[^\s\\'";|&]+''')}
    $else: ${words}

  # Writing scripts

  # Words as {line, parameters}: a line of a script, and the parameters from $1 on that the script must be given.
  # A word that the kubelet expands is a parameter, since no quoting is safe for a value that is not yet known.
  inShell(words):
    $let:
      parameters: ${words.filter(word, kubeletExpands(word)).distinct()}
      spelt:
        - $for:
            word: ${words}
          $first:
            - {$if: "${word in parameters}", $then: '"$${${parameters.indexOf(word) + 1}}"'}
            - {$if: "${needsQuotes(word)}", $then: '"${escaped(word)}"'}
            - ${word}
    line: ${spelt.join(' ')}
    parameters: ${parameters}

  kubeletExpands(word): ${word.contains('$(') || word.contains('$$')}
  needsQuotes(word): ${word == '' || word.matches(r'''[\s'"\\$`!{}[\]<>|&;()*?~#]''')}
  # For a place between double quotes.
  escaped(word): ${regex.replace(word, r'(["\\$`])', r'\\\1')}

  # The command and args that run a script. The word after a script is its name, $0.
  shellScript(script, parameters):
    command: [/bin/sh, -c]
    args: "${[script] + (empty(parameters) ? [] : ['sh'] + parameters)}"

  # Adding flags

  # A container whose backend gets the flags. They may hold $(NAME) for the kubelet, and $((…)) for a shell.
  withFlags(container, backend, flags):
    $let:
      words: ${commandLine(container)}
      callsPython: ${!scriptIndex(words).hasValue() && words.exists(word, isPython(word))}
      program: ${inShell(words)}
      scripts: ${words.map(word, scriptWithFlags(word, backend, flags))}
      target: ${scripts.map(script, script.hasValue()).indexOf(true)}
      changed: "${words.transformList(i, word, i == target ? scripts[i].value() : word)}"
      commandSize: ${container.?command.orValue([]).size()}
    $merge:
      - ${container}
      - $first:
          - $if: ${callsPython && flags.contains('$((')}
            $merge: ${shellScript('exec ' + program.line + ' ' + flags, program.parameters)}
            command: [sh, -c]
          - $if: ${callsPython}
            args: ${container.?args.orValue([]) + flags.split(' ')}
          - command: ${nonEmpty(changed.slice(0, commandSize))}
            args: ${nonEmpty(changed.slice(commandSize, changed.size()))}

  # The script with the flags in its first call of Python that mentions the backend, as an optional.
  scriptWithFlags(script, backend, flags):
    $let:
      pieces: ${script.findAll('(?s)' + commentLine + '|' + pythonCall + r'|[^p\n]+|.')}
      target: ${pieces.map(piece, piece.startsWith('python') && piece.contains(backend)).indexOf(true)}
    $if: ${script.contains(backend) && target >= 0}
    $then: "${pieces.transformList(i, piece, i == target ? callWithFlags(piece, backend, flags) : piece).join()}"

  # The flags go after the last word that mentions the backend, unless that would part a flag from its value.
  callWithFlags(call, backend, flags):
    $let:
      words: ${call.findAll(r'(?s)[ \t]*' + scriptWord)}
      awaitsValue: ${words.transformList(i, word, word.matches(r'^\s*-[^=]*$') && !words[?i + 1].orValue('-').matches(r'^\s*-'))}
      end: ${words.transformList(i, word, word.contains(backend) && !awaitsValue[i], i + 1).last().orValue(words.size())}
    $do: ${words.slice(0, end).join()} ${flags}${words.slice(end, words.size()).join()}
