package nic

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// NumPriorities is the number of priorities, and also of traffic classes and of receive buffers.
const NumPriorities = 8

// NumDSCP is the number of DSCP values.
const NumDSCP = 64

// Priorities is a set of priorities: bit N is priority N. In JSON it is a list.
type Priorities uint8

// NewPriorities makes the set of the listed priorities.
func NewPriorities(list ...int) (Priorities, error) {
	var set Priorities
	for _, priority := range list {
		if priority < 0 || priority >= NumPriorities {
			return 0, fmt.Errorf("%d is not a priority; priorities are 0 to 7", priority)
		}
		set |= 1 << priority
	}
	return set, nil
}

// Has says whether priority is in the set.
func (p Priorities) Has(priority int) bool { return priority >= 0 && p>>priority&1 == 1 }

// List gives the priorities in rising order.
func (p Priorities) List() []int {
	list := []int{}
	for priority := range NumPriorities {
		if p.Has(priority) {
			list = append(list, priority)
		}
	}
	return list
}

// String joins the priorities with commas, or says "none".
func (p Priorities) String() string {
	if p == 0 {
		return "none"
	}
	var words []string
	for _, priority := range p.List() {
		words = append(words, strconv.Itoa(priority))
	}
	return strings.Join(words, ",")
}

// MarshalJSON writes the list.
func (p Priorities) MarshalJSON() ([]byte, error) { return json.Marshal(p.List()) }

// UnmarshalJSON reads a list, or one priority alone. A repeat is refused, since
// [0,0,0,1,0,0,0,0] is mlnx_qos's way to say priority 3, not priorities 0 and 1.
func (p *Priorities) UnmarshalJSON(data []byte) error {
	list := make([]int, 1)
	if json.Unmarshal(data, &list[0]) != nil && json.Unmarshal(data, &list) != nil {
		return fmt.Errorf("%.40s is not a list of priorities, such as [3]", data)
	}
	set, err := NewPriorities(list...)
	if err != nil {
		return err
	}
	if len(set.List()) != len(list) {
		return fmt.Errorf("%v repeats a priority; list the priorities that are on, such as [3], not a flag for each", list)
	}
	*p = set
	return nil
}
