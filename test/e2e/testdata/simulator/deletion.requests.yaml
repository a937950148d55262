orphans stay:
  - create: {metadata: {name: owner, finalizers: [a.example/hold]}}
  - create: {metadata: {name: child, ownerReferences: [{name: owner}]}}
  - {delete: owner, cascade: Orphan, left: {owner: dying a.example/hold, child: alive}}
  - {patch: {metadata: {name: owner, finalizers: null}}, left: {child: alive}}

a finalizer chooses the policy unless the request does:
  - create: {metadata: {name: a, finalizers: [orphan]}}
  - create: {metadata: {name: b, finalizers: [orphan]}}
  - create: {metadata: {name: of-a, ownerReferences: [{name: a}]}}
  - create: {metadata: {name: of-b, ownerReferences: [{name: b}]}}
  - delete: a
  - {delete: b, cascade: Background, left: {of-a: alive}}

foreground deletion waits for what blocks it, at any depth:
  - create: {metadata: {name: owner}}
  - create: {metadata: {name: child, ownerReferences: [{name: owner, blockOwnerDeletion: true}]}}
  - create: {metadata: {name: leaf, finalizers: [a.example/hold], ownerReferences: [{name: child, blockOwnerDeletion: true}]}}
  - create: {metadata: {name: loose, finalizers: [a.example/hold], ownerReferences: [{name: owner}]}}
  - delete: owner
    cascade: Foreground
    left:
      owner: dying foregroundDeletion
      child: dying foregroundDeletion of owner
      leaf: dying a.example/hold of child
      loose: dying a.example/hold of owner
  - {patch: {metadata: {name: leaf, finalizers: null}}, left: {loose: dying a.example/hold of owner}}

foreground deletion takes dependents while a finalizer holds the owner:
  - create: {metadata: {name: owner, finalizers: [a.example/hold]}}
  - create: {metadata: {name: other}}
  - create: {metadata: {name: child, ownerReferences: [{name: owner, blockOwnerDeletion: true}]}}
  - create: {metadata: {name: shared, ownerReferences: [{name: owner, blockOwnerDeletion: true}, {name: other}]}}
  - {delete: owner, cascade: Foreground, left: {owner: dying a.example/hold, other: alive, shared: alive of other}}

a dependent that lets go ends the wait:
  - create: {metadata: {name: owner}}
  - create: {metadata: {name: child, finalizers: [a.example/hold], ownerReferences: [{name: owner, blockOwnerDeletion: true}]}}
  - {delete: owner, cascade: Foreground, left: {owner: dying foregroundDeletion, child: dying a.example/hold of owner}}
  - {patch: {metadata: {name: child, ownerReferences: null}}, left: {child: dying a.example/hold}}

a second deletion changes the policy:
  - create: {metadata: {name: owner, finalizers: [a.example/hold]}}
  - create: {metadata: {name: child, ownerReferences: [{name: owner}]}}
  - {delete: owner, left: {owner: dying a.example/hold, child: alive of owner}}
  - {delete: owner, cascade: Orphan, left: {owner: dying a.example/hold, child: alive}}

a cycle of owners goes:
  - create: {metadata: {name: a}}
  - create: {metadata: {name: b, ownerReferences: [{name: a, blockOwnerDeletion: true}]}}
  - patch: {metadata: {name: a, ownerReferences: [{name: b, blockOwnerDeletion: true}]}}
  - {delete: a, cascade: Foreground, left: {}}
