package plan

// Priority evaluates the priority of a serial rule's object. Without one it is 0.
func (e *Evaluation) Priority() (int, error) { return number(e.frame, e.rule.Priority) }
