package v1

// Hub marks v1 as the version that every other converts through.
func (*Memcached) Hub() {}
