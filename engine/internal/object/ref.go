package object

import "strings"

// Cluster names another cluster by the Secret that holds its kubeconfig. The zero value is this one.
type Cluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Key       string `json:"key"`
}

// IsHost reports whether c is the cluster that operon runs in.
func (c Cluster) IsHost() bool { return c == Cluster{} }

func (c Cluster) String() string {
	if c.IsHost() {
		return ""
	}
	return "the cluster of Secret/" + c.Namespace + "/" + c.Name
}

// Ref names an object.
type Ref struct {
	APIVersion, Kind, Namespace, Name string
	Cluster                           Cluster
}

// RefOf returns the name of an unstructured object in a cluster.
func RefOf(data map[string]any, in Cluster) Ref {
	return Ref{Text(data, "apiVersion"), Text(data, "kind"), Text(data, "metadata", "namespace"), Text(data, "metadata", "name"), in}
}

// Group returns the API group.
func (r Ref) Group() string {
	group, _, _ := strings.Cut(r.APIVersion, "/")
	if group == r.APIVersion {
		return ""
	}
	return group
}

// Unversioned returns a Ref that is equal for all versions of one object.
func (r Ref) Unversioned() Ref {
	r.APIVersion = r.Group() + "/"
	return r
}

// String gives Kind/namespace/name.
func (r Ref) String() string {
	name := r.Kind + "/" + Key(r.Namespace, r.Name)
	if !r.Cluster.IsHost() {
		name += " in " + r.Cluster.String()
	}
	return name
}

// Key gives namespace/name, or name alone, as caches do.
func Key(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}
