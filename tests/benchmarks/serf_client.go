// Replays round trips through Serf's own Vivaldi client, for coordinates.py.
// Reads [{source, target, rtt_ms}] on stdin, and writes [{Node, Coord}].
// The argument says how often both ends of a sample see it, in a new order each time.
package main

import (
	"encoding/json"
	"log"
	"math/rand"
	"os"
	"strconv"
	"time"

	"github.com/hashicorp/serf/coordinate"
)

type sample struct {
	Source, Target string
	Milliseconds   float64 `json:"rtt_ms"`
}

type entry struct {
	Node  string
	Coord *coordinate.Coordinate
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	passes := must(strconv.Atoi(os.Args[1]))
	var samples []sample
	must(0, json.NewDecoder(os.Stdin).Decode(&samples))
	clients := map[string]*coordinate.Client{}
	clientOf := func(node string) *coordinate.Client {
		if clients[node] == nil {
			clients[node] = must(coordinate.NewClient(coordinate.DefaultConfig()))
		}
		return clients[node]
	}
	observe := func(node, peer string, ms float64) {
		must(clientOf(node).Update(peer, clientOf(peer).GetCoordinate(), time.Duration(ms*1e6)))
	}

	rand.Seed(0)
	for pass := 0; pass < passes; pass++ {
		rand.Shuffle(len(samples), func(i, j int) { samples[i], samples[j] = samples[j], samples[i] })
		for _, each := range samples {
			observe(each.Source, each.Target, each.Milliseconds)
			observe(each.Target, each.Source, each.Milliseconds)
		}
	}

	var entries []entry
	for node, client := range clients {
		entries = append(entries, entry{node, client.GetCoordinate()})
	}
	must(0, json.NewEncoder(os.Stdout).Encode(entries))
}
