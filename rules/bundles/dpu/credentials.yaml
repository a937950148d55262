kind: Rule
name: credentials
description: Keeps a ServiceAccount's token, from the host or a DPU cluster, in a Secret on the host.
watch: {apiVersion: svc.dpu.nvidia.com/v1alpha1, kind: DPUServiceCredentialRequest}
exclude:
  - when: ${dpfIsNewer}
finalizer: dpu.nvidia.com/dpuservicecredentialrequest
adopt:
  managers: [dpuservicecredentialrequestcontroller]

let:
  tokenIsDue: >-
    ${!tokenIsRecorded || accountHasMoved || durationHasChanged || reached(renewAt) || tokenIsLost || tokenHasDied}

  tokenIsRecorded: ${has(recorded.issuedAt) && has(recorded.expirationTimestamp)}
  accountHasMoved: ${recordedPlace != wantedPlace}

  # Lifetimes are in seconds.
  issuedAt: ${timestamp(recorded.issuedAt)}
  askedLife: ${self.spec.?duration.optMap(d, duration(d).getSeconds())}
  grantedLife: ${(timestamp(recorded.expirationTimestamp) - issuedAt).getSeconds()}
  renewAt: ${issuedAt + seconds(math.least(grantedLife * 4 / 5, 24 * 3600))}

  # A server may grant another life than was asked for. Asking it for the same again would change nothing.
  durationHasChanged:
    $let:
      lifeIsAsAsked: ${askedLife.orValue(grantedLife) == grantedLife}
      thisGrant: {asked: "${askedLife}", granted: "${grantedLife}"}
      serverChoseLife: ${last.?grant.orValue({}) == thisGrant}
    $do: ${!lifeIsAsAsked && !serverChoseLife}

  lastData: ${lastSecret.?data.orValue({})}
  tokenIsLost:
    $first:
      - $if: ${last.?unwrittenToken.hasValue()}
        $then: false
      # After a restart there is no telling whether a Secret that could not be written missed a token.
      - $if: ${!last.hasValue() && self.condition('SecretReconciled').?status.orValue('') == 'False'}
        $then: true
      - ${!holdsCredentials(lastData)}

  # A token dies with its account, even if another of the same name follows.
  tokenHasDied:
    $first:
      - $given:
          token: ${last.?unwrittenToken.or(tokenIn(lastData))}
          claims: ${attempt(claimsOf(token))}
        $do: ${claims.accountUID != steps.account.object.metadata.uid || reached(claims.expiry)}
      - ${steps.account.items[0].action == 'created'} # all that is known of a token that cannot be read

  # The reply to this pass's request, also when a later step has failed.
  reply: ${steps.token.items.filter(item, item.state == 'done').first().?object}
  newToken: ${reply.?status.?token.or(last.?unwrittenToken)}

defs:
  seconds(count): ${duration(string(count) + 's')}
  # The Secret that the status names, and any that was written before the status could say so.
  ownSecrets(written): ${([?lastSecret] + written).distinctBy(s, keyOf(s)).filter(s, mayReach(keyOf(s)))}

steps:
  - name: accountStage
    steps:
      - name: checkNamespaces
        require: ${mayReach(wantedPlace.serviceAccount) && mayReach(secretPath)}
        message: >-
          ServiceAccount ${wantedPlace.serviceAccount} and Secret ${secretPath} must both be in ${ns}, or in a namespace
          that the parameter credentialNamespaces allows. Only a request in the DPFOperatorConfig's namespace may name any.
      - name: findCluster
        require: ${!has(wantedPlace.targetCluster) || wantedCluster.hasValue()}
        message: DPUCluster ${wantedPlace.targetCluster} does not exist
      - name: deleteFormerAccount
        when: ${lastPlace != wantedPlace && lastAccount.hasValue()}
        cluster: ${lastCluster.optMap(c, inside(c))}
        delete: ${lastAccount}
        crossNamespace: true
      - name: notePlace
        patch: ${self}
        with:
          metadata:
            annotations:
              ${placeKey}: "${toJSON({self.metadata.uid: wantedPlace})}"
      - name: account
        cluster: ${wantedCluster.optMap(c, inside(c))}
        apply:
          apiVersion: v1
          kind: ServiceAccount
          metadata: ${metadataAt(wantedPlace.serviceAccount)}
          automountServiceAccountToken: false
        shared: true
        keep: true
        crossNamespace: true
      - name: token
        when: ${tokenIsDue}
        cluster: ${wantedCluster.optMap(c, inside(c))}
        call:
          object: ${steps.account.object}
          subresource: token
          body:
            apiVersion: authentication.k8s.io/v1
            kind: TokenRequest
            spec:
              expirationSeconds: ${askedLife}
        crossNamespace: true

  - name: secretStage
    after: [accountStage]
    steps:
      - name: checkHost
        require: ${wantedCluster.hasValue() || (hostEndpoint.server != '' && hostEndpoint.ca != '')}
        message: operon is not in a pod, so the parameters hostAPIServer and hostCACert must be set
      - name: secret
        let:
          endpoint: ${wantedCluster.optMap(c, endpointOf(c)).orValue(hostEndpoint)}
        apply:
          apiVersion: v1
          kind: Secret
          metadata:
            $merge: ${metadataAt(secretPath)}
            labels: ${self.spec.?metadata.?labels}
            annotations: ${self.spec.?metadata.?annotations}
            ownerReferences: []
          type: Opaque
          data:
            $first:
              - $given:
                  token: ${newToken}
                $do: ${credentials(endpoint, metadataAt(wantedPlace.serviceAccount), token)}
              - ${lastData.pick(credentialKeys)}
        adopt: true
        keep: true # only the steps below delete it, since they heed the guard and the limit
        crossNamespace: true
      - name: dropOtherType # an apply leaves the keys that someone else wrote
        patch: ${steps.secret.object}
        with:
          data:
            $for:
              key: ${otherTypesKeys}
            ${key}: null
        crossNamespace: true
      - name: deleteFormerSecret
        delete: ${ownSecrets(steps.secret.children).filter(s, keyOf(s) != secretPath)}
        crossNamespace: true

finalize:
  - name: deleteAccount
    when: ${lastAccount.hasValue()}
    cluster: ${lastCluster.optMap(c, inside(c))}
    delete: ${lastAccount}
    crossNamespace: true
  - name: deleteSecret
    delete: ${ownSecrets(steps.secret.children)}
    crossNamespace: true

remember:
  # A token that could not be written waits here, so that retries do not mint one each.
  unwrittenToken:
    $if: ${steps.secret.state != 'done' || steps.secret.object.deleting()}
    $then: ${newToken}
  grant:
    $if: ${reply.hasValue()}
    $then:
      asked: ${askedLife}
      granted: ${reply.?spec.?expirationSeconds}
    $else: ${last.?grant}

status:
  serviceAccount:
    $if: ${steps.accountStage.state == 'done'}
    $then: ${wantedPlace.serviceAccount}
  targetCluster:
    $if: ${steps.accountStage.state == 'done'}
    $then: ${wantedPlace.?targetCluster.orValue(null)}
  expirationTimestamp: ${reply.?status.?expirationTimestamp}
  issuedAt: ${reply.optMap(r, timestamp(r.status.expirationTimestamp) - seconds(r.spec.expirationSeconds))}
  secret:
    $if: ${steps.secretStage.state == 'done'}
    $then: ${secretPath}

conditions:
  ServiceAccountReconciled: ${outcome([steps.accountStage], 'Error')}
  SecretReconciled: ${outcome([steps.secretStage], 'Error')}
  Ready:
    $if: ${!empty(conditions)}
    $then: ${summary(conditions)}
