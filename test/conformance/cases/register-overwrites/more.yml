r: included
