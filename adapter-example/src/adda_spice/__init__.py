"""An example of an adda adapter, for ngspice."""
