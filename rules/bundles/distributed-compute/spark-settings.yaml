kind: Library
description: A SparkCluster's settings and memory, in the forms that Spark reads.
public: [obsoleteSpark, sparkSettings, sparkWorkerMemory, sparkSettingProblems, sparkSettingWarnings]

let:
  obsoleteSpark: ${!empty(spec.worker.?workerMemoryLimit)}

  # The text of spark-defaults.conf, for each block that has settings.
  sparkSettings:
    $for: {component: "${components}"}
    $let:
      entries: ${block(component).?defaultConfiguration.orValue({})}
    $if: ${!empty(entries)}
    ${component}: ${entries.transformList(key, value, propertyLine(key, value)).join('')}

  # Spark takes a whole number and one of its own units, all of which are binary. Any other quantity becomes whole MiB.
  sparkWorkerMemory:
    $if: ${likeFormerOperator || isSparkSize || !memoryFits}
    $then: ${spec.workerMemoryLimit}
    $else: ${(quantity(memoryAsQuantity) / quantity('1Mi')).floor().whole()}m

  givenMemory: ${spec.?workerMemoryLimit.orValue('')}
  isSparkSize: ${givenMemory.matches('^(?i)[0-9]+[kmgtp]?b?$')}
  memoryAsQuantity:
    $if: ${isSparkSize}
    $then: ${regex.replace(givenMemory.upperAscii().replace('B', ''), '([KMGTP])', r'\1i')}
    $else: ${givenMemory}
  memoryFits: ${isQuantity(memoryAsQuantity) && quantity(memoryAsQuantity) >= quantity('1Mi') && quantity(memoryAsQuantity) < quantity('2Pi')}

  sparkSettingProblems:
    - $if: ${!likeFormerOperator && !memoryFits}
      field: spec.workerMemoryLimit
      message: must be a size of at least 1Mi, in Kubernetes' units or in Spark's, such as 1.5Gi or 4g
    - $if: ${likeFormerOperator && !isQuantity(givenMemory)}
      field: spec.workerMemoryLimit
      message: must be a size that both Kubernetes and Spark read, such as 900M or 4G
    - $for: {component: "${components}"}
      $if: ${'' in block(component).?defaultConfiguration.orValue({})}
      field: spec.${component}.defaultConfiguration
      message: a setting has no name

  sparkSettingWarnings:
    - $if: ${likeFormerOperator && isQuantity(givenMemory) && !isSparkSize}
      field: spec.workerMemoryLimit
      message: launchStyle original passes it on as written, and Spark reads only whole sizes such as 900M or 4G

defs:
  # Spark reads the file with java.util.Properties. A key ends at a blank, `=` or `:`, which are also skipped before
  # the value, and `#` or `!` starts a comment.
  propertyLine(key, value):
    $let:
      escapedKey: ${regex.replace(oneLine(key), r'([ =:#!])', r'\\\1')}
      escapedValue: ${regex.replace(oneLine(value), r'^([ =:])', r'\\\1')}
    $do: "${escapedKey} ${escapedValue}\n"
  oneLine(text): >-
    ${text.replace('\\', r'\\').replace('\n', r'\n').replace('\r', r'\r').replace('\t', r'\t').replace('\f', r'\f')}
