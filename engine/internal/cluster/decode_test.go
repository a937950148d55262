package cluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const awkwardObject = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"a"},"big":9007199254740993,"huge":1e300,"whole":2.0,` +
	`"tenth":0.1234567890123456789,"text":"}{ \"q\" \\ \u003c \ud83d\ude00 \n ü","k:{\"a\":1}":{},"list":[null,true,false,[],-1]}`

func TestWatchesListsAndGetsDecodeAsTheStockClientDoes(t *testing.T) {
	large := fmt.Sprintf(`{"apiVersion":"v1","kind":"Thing","data":%q}`, strings.Repeat(`x"}`, 50_000))
	stream := `{"type":"ADDED","object":` + awkwardObject + "}\n" +
		`{"type":"MODIFIED","object":` + large + "}" +
		"{\n \"object\": " + awkwardObject + ",\n \"type\": \"DELETED\"\n}\n" +
		`{"type":"BOOKMARK","object":{"apiVersion":"v1","kind":"Thing"},"more":{}}` + "\n" +
		`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}` + "\n" +
		`{"type":"ADDED","object":{"apiVersion":"v1","kind":"Cut`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Query().Has("watch"):
			for rest := stream; rest != ""; rest = rest[min(len(rest), 997):] {
				_, _ = io.WriteString(w, rest[:min(len(rest), 997)])
				w.(http.Flusher).Flush()
			}
		case strings.HasSuffix(r.URL.Path, "/things"):
			_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"ThingList","metadata":{"resourceVersion":"7","remainingItemCount":3},`+
				`"items":[`+awkwardObject+`,{"metadata":{"name":"built-in"}}]}`)
		case strings.HasSuffix(r.URL.Path, "/missing"):
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"NotFound","message":"no such thing","code":404}`)
		default:
			_, _ = io.WriteString(w, awkwardObject)
		}
	}))
	defer server.Close()

	observe := func(client dynamic.Interface) (seen []any) {
		things := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "things"})
		for _, name := range []string{"a", "missing"} {
			got, err := things.Get(t.Context(), name, metav1.GetOptions{})
			seen = append(seen, got, fmt.Sprint(err))
		}
		list, err := things.List(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, list)
		watch, err := things.Watch(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for event := range watch.ResultChan() {
			seen = append(seen, event)
		}
		return seen
	}
	config := &rest.Config{Host: server.URL}
	ours, err := Connect(config)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := observe(ours.client), observe(dynamic.NewForConfigOrDie(config)); len(want) != 10 || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.300v\nwant %.300v", got, want)
	}
}

func FuzzParseObject(f *testing.F) {
	f.Add(awkwardObject)
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]any
		if utiljson.Unmarshal([]byte(text), &want) != nil {
			return
		}
		// What a server sends has been through an encoder.
		sent, _ := json.Marshal(want)
		want = nil
		if utiljson.Unmarshal(sent, &want) != nil || strings.Count(text, "[")+strings.Count(text, "{") > 250 {
			return
		}
		if got := parseObject(sent); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %#v\nwant %#v", sent, got, want)
		}
	})
}

func TestAnEchoIsEqualAndItsOwnersToChange(t *testing.T) {
	reply := parseOnce([]byte(awkwardObject + "\n"))
	delete(reply, "big")
	delete(reply["metadata"].(map[string]any), "name")
	if event, want := parseOnce([]byte(awkwardObject)), parseObject([]byte(awkwardObject)); !reflect.DeepEqual(event, want) {
		t.Errorf("got  %v\nwant %v", event, want)
	}
}
