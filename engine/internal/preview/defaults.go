package preview

import "reflect"

var (
	empty         = map[string]any{}
	probeDefaults = map[string]any{
		"failureThreshold": int64(3),
		"periodSeconds":    int64(10),
		"successThreshold": int64(1),
		"timeoutSeconds":   int64(1),
	}
	containerDefaults = map[string]any{
		"resources":                empty,
		"terminationMessagePath":   "/dev/termination-log",
		"terminationMessagePolicy": "File",
	}
	volumeDefaults = map[string]any{"defaultMode": int64(0o644)}
)

// defaults has values that a server gives the fields of built-in kinds, by the key
// above the field. The simulator gives none. So an apply seems to take them away
// where it replaces a whole list or struct, or stops naming them.
var defaults = map[string]map[string]any{
	"configMap":           volumeDefaults,
	"containers":          containerDefaults,
	"downwardAPI":         volumeDefaults,
	"fieldRef":            {"apiVersion": "v1"},
	"hostPath":            {"type": ""},
	"httpGet":             {"path": "/", "scheme": "HTTP"},
	"initContainers":      containerDefaults,
	"livenessProbe":       probeDefaults,
	"ports":               {"protocol": "TCP"},
	"projected":           volumeDefaults,
	"readinessProbe":      probeDefaults,
	"resourceFieldRef":    {"divisor": "0"},
	"roleRef":             {"apiGroup": "rbac.authorization.k8s.io"},
	"rules":               {"scope": "*"},
	"secret":              volumeDefaults,
	"serviceAccountToken": {"expirationSeconds": int64(3600)},
	"spec": {
		"dnsPolicy":                     "ClusterFirst",
		"restartPolicy":                 "Always",
		"schedulerName":                 "default-scheduler",
		"securityContext":               empty,
		"terminationGracePeriodSeconds": int64(30),
		"volumeMode":                    "Filesystem",
	},
	"startupProbe": probeDefaults,
	"subjects":     {"apiGroup": "rbac.authorization.k8s.io"},
	"volumeClaimTemplates": {
		"apiVersion": "v1",
		"kind":       "PersistentVolumeClaim",
		"status":     map[string]any{"phase": "Pending"},
	},
}

// shareDefaults gives each of two values, which lie under the same key, the defaults that only the other spells out.
func shareDefaults(a, b any, key string) {
	switch a := a.(type) {
	case []any:
		b, _ := b.([]any)
		for i := range min(len(a), len(b)) {
			shareDefaults(a[i], b[i], key)
		}
	case map[string]any:
		b, isMap := b.(map[string]any)
		if !isMap {
			return
		}
		for name, value := range defaults[key] {
			if a[name] == nil && reflect.DeepEqual(b[name], value) {
				a[name] = b[name]
			}
			if b[name] == nil && reflect.DeepEqual(a[name], value) {
				b[name] = a[name]
			}
		}
		for name := range a {
			shareDefaults(a[name], b[name], name)
		}
	}
}
