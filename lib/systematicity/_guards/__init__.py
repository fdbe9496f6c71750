"""What is asked at the door of a public function: arguments, arrays, memory and divergence."""
