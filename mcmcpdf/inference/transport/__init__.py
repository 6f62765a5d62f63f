"""Transport maps, under which a posterior is nearly a standard normal."""
