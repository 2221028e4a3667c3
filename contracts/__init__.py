"""What inputs and published files must satisfy, and the gate that checks it."""
